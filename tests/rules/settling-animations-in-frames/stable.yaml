url: ${BASE_URL}/index.html
name: Endless and long animations in frames and shadow roots are held still
steps:
  - tap: Start
  - assertVisible: Shadow running
  - assertCount: { text: Frame running, count: 2 }
  - screenshot: running
