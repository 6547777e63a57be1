url: ${BASE_URL}/index.html
name: The pointer leaves what appears under it after a tap
steps:
  - tap: Next
  - assertVisible: Finish
  - screenshot: replaced
  - tap: Finish
  - assertVisible: All done
  - screenshot: navigated
