"""What the plots are made of: the sheet, the style, markers, labels, bars, curves and axes."""
