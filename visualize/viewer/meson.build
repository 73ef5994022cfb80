resource_files += files(
  'camera.js',
  'drawing.js',
  'layout.js',
  'page.html',
  'ranks.js',
  'scene.js',
  'viewer.css',
  'viewer.js',
)
