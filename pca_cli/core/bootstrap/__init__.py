"""The bootstrap: how far the components would move in another sample of rows."""
