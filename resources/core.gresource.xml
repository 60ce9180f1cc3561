<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/opencaliper/Caliper">
    <file>measurements/cgprof.ini</file>
    <file>measurements/cstack.ini</file>
    <file>measurements/fcount.ini</file>
    <file>measurements/fcover.ini</file>
    <file>measurements/fprof.ini</file>
    <file>measurements/overview.ini</file>
    <file>measurements/scgprof.ini</file>
    <file>measurements/traps.ini</file>
    <file>report.css</file>
    <file>schema.sql</file>
  </gresource>
</gresources>
