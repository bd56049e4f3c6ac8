"""An HTTP interface for the engines that cannot open their own: 26.3 and older."""
