"""Results become tables, figures, advice and pages."""
