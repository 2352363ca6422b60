module example.com/warrant

go 1.26.0
