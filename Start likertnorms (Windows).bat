@echo off
rem Double-click this in the File Explorer.
setlocal
if not exist "%~dp0deploy\start.py" goto zipped
set PYTHON=
for %%P in ("py -3.14" "py -3.13" "py -3.12" "py -3.11" "python") do call :try %%P
if defined PYTHON goto start
echo likertnorms needs Python 3.11 to 3.14, and this computer has none of them.
echo Install one from https://www.python.org/downloads/ and then double-click this file again.
goto failed

:try
if defined PYTHON goto :eof
%~1 -c "import sys; sys.exit(sys.version_info[1] not in range(11, 15))" >nul 2>nul
if %errorlevel% equ 0 set "PYTHON=%~1"
goto :eof

:zipped
echo Unpack the download first: right-click the zip file, and choose Extract All.
goto failed

:start
%PYTHON% "%~dp0deploy\start.py" %*
if %errorlevel% equ 0 exit /b 0

:failed
pause
exit /b 1
