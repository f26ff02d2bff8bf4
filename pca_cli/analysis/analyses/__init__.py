"""The analyses that the scoring pass feeds, one file each. `order` lists them."""
