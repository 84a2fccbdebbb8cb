module apicheck

go 1.26.0

require (
	golang.org/x/exp v0.0.0-20260811152304-ee035b5b010f
	golang.org/x/tools v0.48.0
)

require (
	golang.org/x/mod v0.39.0 // indirect
	golang.org/x/sync v0.24.0 // indirect
)
