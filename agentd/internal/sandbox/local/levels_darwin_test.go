package local

func scopesSignals() bool { return true }
