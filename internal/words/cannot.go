package words

import (
	"errors"
	"fmt"
	"io/fs"
)

// Cannot returns "cannot VERB PATH: REASON". The reason loses the name of the system call, and the path over again.
func Cannot(verb, path string, err error) error {
	if withPath, ok := errors.AsType[*fs.PathError](err); ok {
		err = withPath.Err
	}
	return fmt.Errorf("cannot %s %s: %w", verb, path, err)
}
