"""Pictures of plain numbers. matplotlib is loaded only when one is drawn."""
