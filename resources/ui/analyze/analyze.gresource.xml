<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/opencaliper/Caliper/ui/analyze">
    <file>callers.ui</file>
    <file>costs.ui</file>
    <file>counters.ui</file>
    <file>data.ui</file>
    <file>records.ui</file>
    <file>ranks.ui</file>
    <file>flame.ui</file>
    <file>graph.ui</file>
    <file>list.ui</file>
    <file>menus.ui</file>
    <file>source.ui</file>
    <file>style.css</file>
    <file>summary.ui</file>
    <file>timeline.ui</file>
    <file>toolbar.ui</file>
    <file>tree.ui</file>
    <file>usage.ui</file>
    <file>view.ui</file>
    <file>waits.ui</file>
  </gresource>
</gresources>
