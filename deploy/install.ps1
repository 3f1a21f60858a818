# Installs or upgrades axcrew and ax on Windows, with PowerShell 5.1 or later.
#
#   $env:AX_RELEASE_URL  where releases are, laid out as under https://github.com/OWNER/REPO/releases
#   $env:AX_VERSION      such as 1.2.3; by default the latest
#   $env:AX_INSTALL_DIR  by default %LOCALAPPDATA%\Programs\AXCrew, which is then added to your PATH
#
# It is one block, so that it leaves nothing in the caller's session, and does nothing if it was cut off.
& {
    $ErrorActionPreference = 'Stop'
    $ProgressPreference = 'SilentlyContinue'

    # The copy in a release has that release's address here.
    $published = ''
    $programs = 'axcrew.exe', 'ax.exe'

    function Get-ReleaseFile($path) {
        $file = Join-Path $staging ($path -split '/')[-1]
        try {
            [Net.WebClient]::new().DownloadFile("$releases/$path", $file)
        } catch {
            throw "Cannot download $releases/${path}: $($_.Exception.GetBaseException().Message) Nothing was installed. Check AX_RELEASE_URL and AX_VERSION, or try again."
        }
        $file
    }

    # Unpacks the checked archive into $staging\new, and returns its version.
    function Expand-Release($version) {
        $arch = if ('ARM64' -in $env:PROCESSOR_ARCHITECTURE, $env:PROCESSOR_ARCHITEW6432) { 'arm64' } else { 'amd64' }
        $sums = Get-ReleaseFile $(if ($version -eq 'latest') { 'latest/download/SHA256SUMS' } else { "download/v$version/SHA256SUMS" })
        $line = [regex]::Match([IO.File]::ReadAllText($sums), "(?m)^([0-9a-f]{64}) [ *]axcrew_([0-9A-Za-z.+-]+)_windows_$arch\.zip\r?$")
        if (-not $line.Success) { throw "SHA256SUMS lists no archive for windows_$arch. Nothing was installed. Try another AX_VERSION." }

        # Its name gives the version, so a release that comes out just now cannot get mixed in.
        if ($version -eq 'latest') { $version = $line.Groups[2].Value }
        $name = "axcrew_${version}_windows_$arch.zip"
        $archive = Get-ReleaseFile "download/v$version/$name"
        if ((Get-FileHash -LiteralPath $archive -Algorithm SHA256).Hash -ne $line.Groups[1].Value) {
            throw "$name does not match its checksum. Nothing was installed. Try again, and tell the publisher if it stays so."
        }
        Add-Type -AssemblyName System.IO.Compression.FileSystem
        [IO.Compression.ZipFile]::ExtractToDirectory($archive, "$staging/new")
        $version
    }

    # Windows can rename a running program, but not replace it. So the old ones move aside, and back if a step fails.
    function Move-Programs {
        $undo = [Collections.Stack]::new()
        try {
            foreach ($program in $programs) {
                if ([IO.File]::Exists("$dir/$program")) {
                    [IO.File]::Move("$dir/$program", "$staging/$program")
                    $undo.Push(@("$staging/$program", "$dir/$program"))
                }
                [IO.File]::Move("$staging/new/$program", "$dir/$program")
                $undo.Push(@("$dir/$program", "$staging/new/$program"))
            }
            $undo.Clear()
        } catch {
            throw "Cannot put $program in ${dir}: $($_.Exception.GetBaseException().Message) Nothing was installed. Try another AX_INSTALL_DIR."
        } finally {
            foreach ($move in $undo) { [IO.File]::Move($move[0], $move[1]) }
        }
    }

    function Add-ToUserPath {
        # Read from the registry, its %VARIABLES% stay as they are.
        $path = (Get-Item HKCU:\Environment).GetValue('Path', '', 'DoNotExpandEnvironmentNames')
        if ($dir -notin $path -split ';') {
            Set-ItemProperty HKCU:\Environment Path "$path;$dir".TrimStart(';') -Type ExpandString
            # This has Explorer, and so each new terminal, read the variables again.
            [Environment]::SetEnvironmentVariable('AX_INSTALLING', [NullString]::Value, 'User')
        }
        $env:PATH += ";$dir"
    }

    $releases = $(if ($env:AX_RELEASE_URL) { $env:AX_RELEASE_URL } else { $published }).TrimEnd('/')
    if (-not $releases) { throw 'Set AX_RELEASE_URL to the address of the releases.' }
    # The checksums come from the same place as the programs, so the way there must be safe.
    if ($releases -notmatch '^(https://|file://|http://(localhost|127\.0\.0\.1)(:[0-9]+)?(/|$))') {
        throw "$releases is not encrypted. Set AX_RELEASE_URL to an https:// address."
    }
    $dir = if ($env:AX_INSTALL_DIR) { $env:AX_INSTALL_DIR } else { Join-Path $env:LOCALAPPDATA 'Programs\AXCrew' }
    $dir = $ExecutionContext.SessionState.Path.GetUnresolvedProviderPathFromPSPath($dir)
    $staging = [IO.Directory]::CreateDirectory((Join-Path $dir ".axcrew.$([guid]::NewGuid())")).FullName
    try {
        $version = Expand-Release $(if ($env:AX_VERSION) { $env:AX_VERSION.TrimStart('v') } else { 'latest' })
        Move-Programs
    } finally {
        # An old program that still runs cannot be deleted, and goes at the next upgrade.
        foreach ($folder in [IO.Directory]::GetDirectories($dir, '.axcrew.*')) {
            Remove-Item -LiteralPath $folder -Recurse -Force -ErrorAction SilentlyContinue
        }
    }

    "Installed axcrew and ax v$version in $dir."
    if ($dir -notin $env:PATH -split [IO.Path]::PathSeparator) {
        if ($env:AX_INSTALL_DIR) { 'That is not on your PATH. Add it there.' } else { Add-ToUserPath }
    }
    'Start a gateway with "axcrew up", or join one with "ax crew pair CODE".'
}
