package registry

import (
	"context"
	"fmt"
	"sync"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"oras.land/oras-go/v2/registry/remote/auth"
)

// dockerKeychain reads Docker's config and helpers. It asks once per host, since
// a helper is a process and may prompt.
type dockerKeychain struct {
	mu    sync.Mutex
	found map[string]authn.Authenticator
}

func (k *dockerKeychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	host := target.RegistryStr()
	keys := []string{host}
	if isDockerHub(host) {
		// Tools disagree on which name a Hub login is stored under.
		keys = dockerHubHosts()
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if found, ok := k.found[keys[0]]; ok {
		return found, nil
	}
	found := authn.Anonymous
	for _, key := range keys {
		var err error
		if found, err = authn.DefaultKeychain.Resolve(configKey(key)); err != nil {
			return nil, fmt.Errorf("cannot read the credentials for %s from Docker's config: %w", host, err)
		}
		if found != authn.Anonymous {
			break
		}
	}
	if k.found == nil {
		k.found = map[string]authn.Authenticator{}
	}
	k.found[keys[0]] = found
	return found, nil
}

// configKey is looked up as written; a name.Registry would rewrite Hub's aliases.
type configKey string

func (k configKey) String() string      { return string(k) }
func (k configKey) RegistryStr() string { return string(k) }

func (c *Client) orasCredential(ctx context.Context, host string) (auth.Credential, error) {
	if isDockerHub(host) {
		host = name.DefaultRegistry
	}
	authenticator, err := authn.Resolve(ctx, c.keychain, configKey(host))
	if err != nil {
		return auth.EmptyCredential, err
	}
	found, err := authn.Authorization(ctx, authenticator)
	if err != nil {
		return auth.EmptyCredential, err
	}
	return auth.Credential{
		Username:     found.Username,
		Password:     found.Password,
		RefreshToken: found.IdentityToken,
		AccessToken:  found.RegistryToken,
	}, nil
}
