"""The plots. `names` lists them without importing matplotlib, and `render` draws them."""
