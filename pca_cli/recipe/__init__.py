"""How a raw table becomes the table that is fitted: the steps, and the expressions that they compute."""
