package netpolicy_test

import (
	"fmt"

	"github.com/cursorkit/cursorkit/kitspec/netpolicy"
)

func ExamplePattern_Matches() {
	for _, c := range [][2]string{
		{"example.com", "example.com:8080"},
		{"example.com", "api.example.com"},
		{"example.com:80", "example.com:443"},
		{"example.com:*", "example.com:22"},
		{"*.example.com", "api.example.com"},
		{"*.example.com", "example.com"},
		{"*.example.com", "a.b.example.com"},
		{"**.example.com", "a.b.example.com"},
		{"192.0.2.0/24", "192.0.2.7"},
	} {
		pattern, _ := netpolicy.Parse(c[0])
		target, _ := netpolicy.ParseTarget(c[1])
		fmt.Printf("%-15s %-17s %v\n", c[0], c[1], pattern.Matches(target))
	}
	// Output:
	// example.com     example.com:8080  true
	// example.com     api.example.com   false
	// example.com:80  example.com:443   false
	// example.com:*   example.com:22    true
	// *.example.com   api.example.com   true
	// *.example.com   example.com       false
	// *.example.com   a.b.example.com   false
	// **.example.com  a.b.example.com   true
	// 192.0.2.0/24    192.0.2.7         true
}

func ExamplePolicy_Decide() {
	allow, _ := netpolicy.Parse("*.example.com")
	deny, _ := netpolicy.Parse("ads.example.com")
	policy := netpolicy.New([]netpolicy.Pattern{allow}, []netpolicy.Pattern{deny})

	for _, host := range []string{"api.example.com", "ads.example.com", "example.org"} {
		fmt.Println(host, policy.Decide(netpolicy.Target{Host: host, Port: 443}).Verdict)
	}
	// Output:
	// api.example.com allowed
	// ads.example.com denied
	// example.org unlisted
}

func ExampleParse() {
	_, err := netpolicy.Parse("https://example.com")
	fmt.Println(err)
	// Output: "https://example.com" can never match: it is a URL, and only a host belongs here
}
