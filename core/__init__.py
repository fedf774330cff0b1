"""What any page or job needs. It knows nothing about WhatsApp, people or campaigns."""
