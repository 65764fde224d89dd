"""The honest estimate, findings and everything else in result.json."""
