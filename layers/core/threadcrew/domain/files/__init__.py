"""Files, their conversions, and the form in which a model gets them."""
