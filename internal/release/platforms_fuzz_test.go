package release

import (
	"testing"
)

func FuzzParsePlatforms(f *testing.F) {
	f.Add("linux/amd64, linux/arm/v7")
	f.Add("linux/,")
	f.Fuzz(func(t *testing.T, list string) {
		once, err := ParsePlatforms([]string{list})
		if twice, _ := ParsePlatforms([]string{list, list}); (err == nil) != (len(once) > 0) || len(twice) != len(once) {
			t.Errorf("%q gives %v, %v, and twice %v", list, once, err, twice)
		}
	})
}
