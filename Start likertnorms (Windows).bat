@echo off
rem Double-click this in the File Explorer.
if not exist "%~dp0deploy\start.py" goto zipped
set CHECK=import sys; sys.exit(sys.version_info[1] not in range(11, 15))
for %%P in ("py -3.14" "py -3.13" "py -3.12" "py -3.11" "python") do (
  set PYTHON=%%~P
  call :works && goto start
)
echo likertnorms needs Python 3.11 to 3.14, and this computer has none of them.
echo Install one from https://www.python.org/downloads/ and then double-click this file again.
goto failed

:works
%PYTHON% -c "%CHECK%" >nul 2>nul
exit /b %errorlevel%

:zipped
echo Unpack the download first: right-click the zip file, and choose Extract All.
goto failed

:start
%PYTHON% "%~dp0deploy\start.py" %*
if not errorlevel 1 exit /b 0

:failed
pause
exit /b 1
