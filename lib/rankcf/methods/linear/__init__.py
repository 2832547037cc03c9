"""Methods whose scores are a linear map of what the user rated."""
