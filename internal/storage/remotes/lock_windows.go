package remotes

import (
	"errors"
	"os"
	"syscall"
)

// lockShared has nothing to do, since Windows refuses to rename a folder that os.Open has open.
func lockShared(*os.File) error {
	return nil
}

// unlessHeld calls action, and returns errInUse if that fails because a run has the folder open.
func unlessHeld(_ string, action func() error) error {
	const sharingViolation = syscall.Errno(32)
	err := action()
	if errors.Is(err, sharingViolation) {
		return errInUse
	}
	return err
}
