"""The report: its words, tables and figures, and the page that holds them."""
