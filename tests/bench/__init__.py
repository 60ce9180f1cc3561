"""Speed, side by side with other profilers. Run it with ./dev bench."""
