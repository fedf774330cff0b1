"""The WhatsApp numbers that we send from: connecting, pausing and syncing them."""
