url: ${BASE_URL}/index.html
name: Pictures wait for animations that a script drives
steps:
  - tap: Count up
  - screenshot: animation-frames
  - tap: Slide
  - screenshot: timers
  - tap: Pulse
  - screenshot: web-animations
  - assertText: { id: total, equals: "9000" }
