package web

import (
	"context"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"

	"example.com/warrant"
	"example.com/warrant/tools/internal/lookup"
)

// reserved is what the IANA registries mark as not globally reachable, beyond
// what netip knows, and the IPv6 ranges that carry an IPv4 address inside.
var reserved = []string{
	"0.0.0.0/8", "100.64.0.0/10", "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "198.18.0.0/15",
	"198.51.100.0/24", "203.0.113.0/24", "240.0.0.0/4", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20",
}

// public reports whether an address belongs to the open internet.
func public(ip netip.Addr) bool {
	ip = ip.Unmap()
	if netip.MustParsePrefix("64:ff9b::/96").Contains(ip) { // how an IPv6-only network reaches IPv4
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	return ip.IsGlobalUnicast() && !ip.IsPrivate() && (ip.Is4() || netip.MustParsePrefix("2000::/3").Contains(ip)) &&
		!slices.ContainsFunc(reserved, func(prefix string) bool { return netip.MustParsePrefix(prefix).Contains(ip) })
}

// dialer judges the IP address of each connection, so that neither a redirect
// nor a name that resolves differently the second time gets past it.
func dialer(allow []string) func(ctx context.Context, network, address string) (net.Conn, error) {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		host, _, _ := net.SplitHostPort(address)
		var d net.Dialer
		if !slices.ContainsFunc(allow, func(a string) bool { return strings.EqualFold(a, host) || strings.EqualFold(a, address) }) {
			d.Control = func(_, resolved string, _ syscall.RawConn) error {
				if to, err := netip.ParseAddrPort(resolved); err != nil || !public(to.Addr()) {
					return fmt.Errorf("%s is a private address, and is not on the list of allowed hosts", host)
				}
				return nil
			}
		}
		return d.DialContext(ctx, network, address)
	}
}

// parseAddress reads a web address into the one form in which two are compared.
func parseAddress(text string) (*url.URL, bool) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" || u.User != nil {
		return nil, false
	}
	u.Host, u.Fragment, u.RawFragment = strings.ToLower(u.Host), "", ""
	if u.Path == "" {
		u.Path = "/"
	}
	return u, true
}

func pageID(u *url.URL) string {
	return lookup.ID(strings.TrimSuffix(strings.TrimPrefix(u.String(), u.Scheme+"://"), "/"))
}

var addresses = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile("(?i)https?://[^\\s<>\"`\\]]+") })

// given reports whether a person or a tool gave the address, and returns the
// source that it belongs to, if any. A child's question does not count, as a
// model may have written it.
func given(scope warrant.Scope, page *url.URL) (owner warrant.Source, ok bool) {
	is := func(text string) bool {
		u, ok := parseAddress(text)
		return ok && u.String() == page.String()
	}
	if scope.Run == nil { // called by a program, not by a model
		return owner, true
	}
	runs := slices.Concat(scope.Callers, []*warrant.Run{scope.Run})
	texts := []string{runs[0].Question, scope.Run.Setup.Instructions}
	for _, turn := range runs[0].Earlier {
		texts = append(texts, turn.Question)
		for _, source := range turn.Sources {
			texts = append(texts, source.URL)
		}
	}
	for _, run := range runs {
		for _, source := range run.Evidence() {
			if is(source.URL) {
				return source, true
			}
			texts = append(texts, source.Text)
		}
	}
	for _, text := range texts {
		for _, found := range addresses().FindAllString(text, -1) {
			// The marks at its end may be the sentence's, or the address's own.
			for end := len(strings.TrimRight(found, ".,;:!?)'*_")); end <= min(len(found), len(page.String())+maxFragment); end++ {
				if is(found[:end]) {
					return owner, true
				}
			}
		}
	}
	return owner, false
}

// maxFragment bounds how much longer than an address its written form may be.
const maxFragment = 200
