<?xml version="1.0" encoding="UTF-8"?>
<gresources>
  <gresource prefix="/org/opencaliper/Caliper">
    <file>runtime.bin</file>
  </gresource>
</gresources>
