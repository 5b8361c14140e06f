package netpolicy

import "testing"

func TestBroader(t *testing.T) {
	cases := []struct {
		entry   string
		broader int
	}{
		{"**.example.com", -1}, {"*.a.example.com", 0}, {"b.a.example.com:443", 1}, {"example.com", -1}, {"example.com:80", 3},
		{"10.0.0.0/8", -1}, {"10.1.0.0/16", 5}, {"api?.example.org", -1}, {"api2.example.org", 7},
	}
	allow := make([]Pattern, len(cases))
	for i, c := range cases {
		allow[i], _ = Parse(c.entry)
	}
	policy := New(allow, nil)
	for i, c := range cases {
		if got := policy.Broader(allow[i]); got != c.broader {
			t.Errorf("%s: got %d, want %d", c.entry, got, c.broader)
		}
	}
}
