package install

import "runtime"

// A platform is named as in Cursor's download URLs.
type platform struct{ os, arch string }

func thisPlatform() platform {
	if runtime.GOARCH == "amd64" {
		return platform{runtime.GOOS, "x64"}
	}
	return platform{runtime.GOOS, runtime.GOARCH}
}

func (p platform) String() string { return p.os + "-" + p.arch }
