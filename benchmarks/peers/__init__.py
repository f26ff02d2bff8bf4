"""What a skilled user would write in place of `pca`. Each script runs in a process of its own."""
