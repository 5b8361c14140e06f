package registry

import (
	"context"
	"fmt"
	"sync"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
)

// dockerKeychain reads Docker's config and helpers. It asks once per host, since
// a helper is a process and may prompt.
type dockerKeychain struct {
	mu    sync.Mutex
	found map[string]authn.Authenticator
}

func (k *dockerKeychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	return k.ResolveContext(context.Background(), target)
}

func (k *dockerKeychain) ResolveContext(ctx context.Context, target authn.Resource) (authn.Authenticator, error) {
	host := target.RegistryStr()
	k.mu.Lock()
	defer k.mu.Unlock()
	if found, ok := k.found[host]; ok {
		return found, nil
	}
	found, err := authn.DefaultKeychain.Resolve(hostResource(host))
	if err == nil && found == authn.Anonymous && isDockerHub(host) {
		found, err = hubAliasLogin(ctx)
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the credentials for %s from Docker's config: %w", host, err)
	}
	if k.found == nil {
		k.found = map[string]authn.Authenticator{}
	}
	k.found[host] = found
	return found, nil
}

// hubAliasLogin finds a Hub login that some other tool stored under a name
// Docker does not look at. Unlike Docker's reader, oras's takes keys as written.
func hubAliasLogin(ctx context.Context) (authn.Authenticator, error) {
	config, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil { // There is no home directory, and so no login.
		return authn.Anonymous, nil
	}
	for _, alias := range dockerHubHosts() {
		login, err := config.Get(ctx, alias)
		if err != nil {
			// Its message can quote the stored value.
			return nil, fmt.Errorf("the entry for %s is unusable; run \"docker login\" again", alias)
		}
		if login != auth.EmptyCredential {
			return authn.FromConfig(authn.AuthConfig{
				Username: login.Username, Password: login.Password, IdentityToken: login.RefreshToken, RegistryToken: login.AccessToken,
			}), nil
		}
	}
	return authn.Anonymous, nil
}

type hostResource string

func (h hostResource) String() string      { return string(h) }
func (h hostResource) RegistryStr() string { return string(h) }

func (c *Client) orasCredential(ctx context.Context, host string) (auth.Credential, error) {
	if isDockerHub(host) {
		host = name.DefaultRegistry
	}
	authenticator, err := authn.Resolve(ctx, c.keychain, hostResource(host))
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
