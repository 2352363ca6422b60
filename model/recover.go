package model

import "example.com/warrant"

func newRecovering(m warrant.Model) warrant.Model { return m }
