url: ${BASE_URL}/index.html
name: The caret is hidden in the page, shadow roots and frames
steps:
  - fill: { label: Title, value: Plan }
  - screenshot: page
  - fill: { label: Summary, value: Short }
  - screenshot: shadow
  - fill: { label: Author, value: Ada }
  - screenshot: frame
  - fill: { label: Reviewer, value: Grace }
  - screenshot: cross-origin-frame
  - assertVisible: { label: Reviewer, focused: true }
