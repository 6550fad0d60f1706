//go:build unix

package remotes

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"syscall"
)

// lockShared locks a folder until it is closed. It needs no right to write, and waits only for Prune to rename the folder.
func lockShared(folder *os.File) error {
	for {
		if err := syscall.Flock(int(folder.Fd()), syscall.LOCK_SH); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

// unlessHeld calls action while no run can start to hold the folder. It returns errInUse if one holds it already.
func unlessHeld(folder string, action func() error) error {
	file, err := os.Open(folder)
	if err != nil {
		return err
	}
	defer file.Close()
	switch err := syscall.Flock(int(file.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); {
	case errors.Is(err, syscall.EWOULDBLOCK):
		return errInUse
	case err != nil:
		return fmt.Errorf("it cannot be locked, and so may be in use: %w", err)
	case !isAt(file, folder):
		return fs.ErrNotExist
	default:
		return action()
	}
}
