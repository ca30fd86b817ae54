"""The tutorial's tools for explicit star ratings. All of them stay sparse."""
