"""How a run is going: lines and curves, its robots in the browser, and runs side by side."""
