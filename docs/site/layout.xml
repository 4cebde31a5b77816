<?xml version="1.0" encoding="UTF-8"?>
<doxygenlayout version="2.0">
  <navindex>
    <tab type="mainpage" visible="yes" title="Home"/>
    <tab type="pages" visible="yes" title="Manual"/>
    <tab type="user" url="@ref stridewise" title="C++ functions"/>
    <tab type="classlist" visible="yes" title="Classes"/>
    <tab type="user" url="@ref c_api.h" title="C"/>
    <tab type="user" url="@ref python" title="Python"/>
    <tab type="filelist" visible="yes" title="Headers"/>
  </navindex>
</doxygenlayout>
