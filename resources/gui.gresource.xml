<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/opencaliper/Caliper">
    <file>icons/scalable/apps/org.opencaliper.Caliper.svg</file>
    <file preprocess="xml-stripblanks">ui/advisor-view.ui</file>
    <file preprocess="xml-stripblanks">ui/collect-view.ui</file>
    <file preprocess="xml-stripblanks">ui/compare-source.ui</file>
    <file preprocess="xml-stripblanks">ui/compare-view.ui</file>
    <file preprocess="xml-stripblanks">ui/diagnostics-view.ui</file>
    <file preprocess="xml-stripblanks">ui/fetch-dialog.ui</file>
    <file preprocess="xml-stripblanks">ui/help.ui</file>
    <file preprocess="xml-stripblanks">ui/import-bar.ui</file>
    <file preprocess="xml-stripblanks">ui/menus.ui</file>
    <file preprocess="xml-stripblanks">ui/projects-view.ui</file>
    <file preprocess="xml-stripblanks">ui/run-bar.ui</file>
    <file preprocess="xml-stripblanks">ui/shortcuts.ui</file>
    <file preprocess="xml-stripblanks">ui/trend-view.ui</file>
    <file preprocess="xml-stripblanks">ui/welcome.ui</file>
    <file preprocess="xml-stripblanks">ui/window.ui</file>
    <file>ui/style.css</file>
  </gresource>
</gresources>
