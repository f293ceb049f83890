"""What `foreshock init` finds in a project, and the edits that it proposes."""
