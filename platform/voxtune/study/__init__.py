"""The study file, and the plan of cells that it implies."""
