# Builds the HTML page from its TypeScript and CSS, as a string that `target` includes. It is the
# same for every architecture.
function(add_html_page target)
  find_program(ESBUILD esbuild REQUIRED)
  set(page ${PROJECT_SOURCE_DIR}/exporters/html/page)
  set(output ${PROJECT_BINARY_DIR}/generated/html_page.inc)
  file(GLOB sources CONFIGURE_DEPENDS ${page}/*)
  add_custom_command(OUTPUT ${output} COMMAND ${page}/bundle ${output} DEPENDS ${sources} VERBATIM)
  add_custom_target(html-page DEPENDS ${output})
  add_dependencies(${target} html-page)
endfunction()
