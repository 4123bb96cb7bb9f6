"""Times every feature beside a plain baseline, each in a process of its own."""
