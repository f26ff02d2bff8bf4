"""Tables that pyarrow reads: Parquet files, folders of them, and Arrow files."""
