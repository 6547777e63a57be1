url: ${BASE_URL}/index.html
name: Pictures wait for a late font, image and background
steps:
  - tap: Load font
  - screenshot: font
  - assertVisible: Font ready
  - tap: Load images
  - screenshot: images
