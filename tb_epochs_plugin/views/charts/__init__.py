"""Lines cut to a chart's pixels."""
