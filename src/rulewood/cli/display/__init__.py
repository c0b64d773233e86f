"""Results as text, Markdown or JSON."""
