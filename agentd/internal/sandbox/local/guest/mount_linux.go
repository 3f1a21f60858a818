package guest

import (
	"errors"
	"strconv"
	"syscall"
	"unsafe"
)

const (
	bindTree  = syscall.MS_BIND | syscall.MS_REC
	recursive = 0x8000
	noFollow  = 0x100
)

func (s *system) mount(step Step) error {
	switch step.Kind {
	case Seal:
		return restrict(step.Path, ReadOnly, 0)
	case Offer:
		if !is(syscall.S_IFDIR, step.Source) {
			return nil
		}
	case Pin:
		return pin(step)
	case Enter:
		return enter(step.Path)
	case Visit:
		clear(s.made)
		return syscall.Chdir(step.Path)
	case Pivot:
		return pivot(step.Path)
	case Symlink:
		if err := s.makeParents(step.Path); err != nil {
			return err
		}
		return syscall.Symlink(step.Source, step.Path)
	}
	if err := s.makeParents(step.Path); err != nil {
		return err
	}
	if err := create(step.Path, step.Kind == Mount || step.Kind == Offer || is(syscall.S_IFDIR, step.Source)); err != nil {
		return err
	}
	// What was known about the folders that this mount covers no longer holds.
	for dir := range s.made {
		if len(dir) > len(step.Path) && dir[:len(step.Path)] == step.Path {
			delete(s.made, dir)
		}
	}
	if step.Kind == Mount {
		return syscall.Mount(step.Source, step.Path, step.Source, uintptr(step.Flags), step.Data)
	}
	if step.Kind == Overlay && syscall.Mount("overlay", step.Path, "overlay", syscall.MS_NODEV, step.Data) == nil {
		return nil
	}
	if err := syscall.Mount(step.Source, step.Path, "", bindTree, ""); err != nil {
		return err
	}
	return restrict(step.Path, step.Flags, recursive)
}

func (s *system) makeParents(path string) error {
	if s.made == nil {
		s.made = map[string]bool{}
	}
	for i := 1; i < len(path); i++ {
		if path[i] != '/' || s.made[path[:i]] {
			continue
		}
		if err := create(path[:i], true); err != nil {
			return err
		}
		s.made[path[:i]] = true
	}
	return nil
}

func create(path string, folder bool) error {
	var err error
	if folder {
		err = syscall.Mkdir(path, 0o755)
	} else {
		err = syscall.Mknod(path, syscall.S_IFREG|0o644, 0)
	}
	var stat syscall.Stat_t
	if err == nil || syscall.Lstat(path, &stat) != nil {
		return err
	}
	if stat.Mode&syscall.S_IFMT == syscall.S_IFLNK {
		return errors.New(path + " is a symbolic link")
	}
	return nil
}

func pin(step Step) error {
	fd, err := syscall.Open(step.Path, openPath|syscall.O_NOFOLLOW, 0)
	if err != nil {
		return err
	}
	defer CloseFiles(fd)
	self := "/proc/self/fd/" + strconv.Itoa(fd)
	if err := syscall.Mount(self, self, "", bindTree, ""); err != nil {
		return err
	}
	return restrict(step.Path, step.Flags, recursive)
}

func attach(tree int, path string) error {
	const fromFD = 0x4
	name, err := syscall.BytePtrFromString(path)
	if err != nil {
		return err
	}
	var empty byte
	_, err = result(syscall.Syscall6(sysMoveMount, uintptr(tree), uintptr(unsafe.Pointer(&empty)), 0, uintptr(unsafe.Pointer(name)), fromFD, 0))
	return err
}

func restrict(path string, attributes, flags int) error {
	if attributes == 0 {
		return nil
	}
	name, err := syscall.BytePtrFromString(path)
	if err != nil {
		return err
	}
	attr, workingFolder := [4]uint64{uint64(attributes)}, -100
	_, err = result(syscall.Syscall6(sysMountSetattr, uintptr(workingFolder), uintptr(unsafe.Pointer(name)), uintptr(flags|noFollow),
		uintptr(unsafe.Pointer(&attr)), unsafe.Sizeof(attr), 0))
	return err
}

func enter(path string) error {
	if err := syscall.Mount("tmpfs", path, "tmpfs", syscall.MS_NODEV|syscall.MS_NOSUID, "mode=755"); err != nil {
		return err
	}
	return syscall.Chdir(path)
}

func pivot(root string) error {
	if err := syscall.Chdir(root); err != nil {
		return err
	}
	// This stacks the old root on the new one, from where it is then lifted.
	if err := syscall.PivotRoot(".", "."); err != nil {
		return err
	}
	return syscall.Unmount(".", syscall.MNT_DETACH)
}
