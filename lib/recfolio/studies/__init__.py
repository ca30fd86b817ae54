"""The studies: settings in, tidy tables out."""
